"""Made-up support tickets whose topic is known."""

import numpy as np

TOPICS = {
    "billing": (
        ["I was charged twice for", "The invoice shows the wrong price for", "My card was declined when paying for"],
        ["Please send a corrected invoice.", "Why is there an extra fee?", "Check the payment, please."],
    ),
    "delivery": (
        ["I am still waiting for", "The courier lost", "Tracking has not moved in a week for"],
        ["When will the parcel arrive?", "Can it go to another address?", "Nobody rang the bell."],
    ),
    "returns": (
        ["I would like to send back", "I changed my mind about", "I ordered the wrong size of"],
        ["Where do I get a return label?", "Can I exchange it instead?", "It is unused and in its box."],
    ),
    "defect": (
        ["There is a crack in", "Smoke came out of", "A part broke off"],
        ["Is this under warranty?", "It worked for only two days.", "Can it be repaired?"],
    ),
    "account": (
        ["I can't sign in to reorder", "The site locked me out while I looked at", "My profile no longer lists"],
        ["The password reset mail never comes.", "Please change my email address.", "My login code is refused."],
    ),
}
PRODUCTS = ["kettle", "desk lamp", "backpack", "toaster", "monitor", "rain jacket", "blender", "tent", "radio", "chair"]
GREETINGS = ["", "Hello.", "Hi there.", "Good morning.", "Hello, support team."]
OLD_STORY_SHARE = (
    0.6  # These also tell of an earlier problem, which a person sees through and a count of words doesn't.
)


def tickets(count: int, rng: np.random.Generator) -> tuple[list[str], list[int]]:
    """The texts, and the position of each one's topic in TOPICS."""
    phrases = list(TOPICS.values())

    def problem(topic: int) -> str:
        return f"{rng.choice(phrases[topic][0])} the {rng.choice(PRODUCTS)}."

    truth = rng.integers(len(phrases), size=count).tolist()
    texts = []
    for topic in truth:
        old_story = f"{problem(int(rng.integers(len(phrases))))} That is solved, but now there is this."
        ending = f"{problem(topic)} {rng.choice(phrases[topic][1])}"
        body = f"{old_story} {problem(topic)}" if rng.random() < OLD_STORY_SHARE else ending
        texts.append(f"{rng.choice(GREETINGS)} {body}".strip())
    return texts, truth
