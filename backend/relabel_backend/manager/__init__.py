"""What a manager can see and do. The commands, the pages and the JSON API all call these functions."""
