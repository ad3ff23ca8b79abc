import pandas as pd
import pytest

LETTER = "We, the undersigned customers, demand that every invoice and card charge be refunded in full, as the billing was wrong. Case {}."


@pytest.fixture(scope="session")
def months(single):
    """January has a form letter. February has more on delivery, and a new theme in every topic."""
    january, february = (
        single[:260].assign(date="2025-01-15"),
        single[260:].assign(date="2025-02-15"),
    )
    january = january[(january["label"] != "delivery") | (january.index % 8 == 0)]
    february.loc[february.index % 4 == 0, "text"] += " The lithium battery caught fire overnight."
    letters = pd.DataFrame(
        {"text": map(LETTER.format, range(90)), "label": "billing", "date": "2025-01-20"}
    )
    march = pd.DataFrame(
        {
            "text": ["The parcel was late."] * 2 + [""] * 50,
            "label": "delivery",
            "date": "2025-03-30",
        }
    )
    return pd.concat([january, february, letters, march], ignore_index=True)
