"""The Relabel service: everything that talks to Label Studio, a database, a queue or a person."""
