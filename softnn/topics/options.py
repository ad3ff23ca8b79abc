"""The options of sub-topics, which can be checked without loading the methods."""

from softnn.core.errors import check_choice, check_count

METHODS = ("clusters", "lda", "lsa", "plsa")
MOST_TOPICS = 200


def check_topic_options(method: str, n_topics: int | str) -> None:
    check_choice("topics", method, METHODS)
    if n_topics != "auto":
        check_count("topics.n_topics", n_topics, most=MOST_TOPICS)
