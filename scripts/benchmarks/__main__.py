import argparse
import warnings
from importlib import import_module

PARTS = {
    "real": "real mixed documents: shares from highlights and from code sets; mentions",
    "real_pretrained": "the same with a pretrained encoder, and from names alone",
    "cnn": "what the CNN and each embedding add, from highlights and from few labels",
    "short": "speed beside fastText, by embedding, of the command, and with a core busy",
    "shares": "share error, accuracy and calibration, with each stage taken away",
    "small": "the same on small, skewed corpora",
    "calibration": "confidence from few rows, copied rows and shuffled labels",
    "tuning": "each setting of the two-stage model against other values, on training splits",
    "speed": "time and memory of the classifier, and of generating references",
    "fuzzy": "fuzzy k-means against scikit-fuzzy and scikit-learn",
    "clusters": "model=clusters against NMF and LDA",
    "topics": "sub-topics against tomotopy, scikit-learn and gensim",
    "subcodes": "sub-topics against people's sub-codes, beside NMF and k-means; names that last",
    "by_class": "sub-topics from sentences, from whole documents, and with no classes",
    "coherence": "NPMI against gensim",
    "pretrained": "a pretrained encoder; 20 Newsgroups raw and Reuters",
    "embeddings": "every embedding on four corpora; word similarity; mining",
    "descriptions": "label names against cosine; corrections; a wanted precision",
    "doubt": "texts that no label covers",
    "reading": "texts with markup, quotations, signatures and canned lines; reading speed",
    "totals": "totals under a shifted mix",
    "trends": "what the report finds in a real export, and with shuffled dates",
    "sentiment": "the sentiment of each topic, with and without sentiment labels",
    "report": "drivers of real and shuffled outcomes; the page's time and size",
    "scale": "large files, start-up, one text, a cluster",
    "growth": "10 × the rows, labels and length; or growth:labels, :codes, :highlights, :functions",
    "gpu": "every check and timing on a CUDA card",
}

parser = argparse.ArgumentParser(
    "scripts/benchmark",
    formatter_class=argparse.RawDescriptionHelpFormatter,
    epilog="\n".join(f"{name:13} {what}" for name, what in PARTS.items()),
)
parser.add_argument("parts", nargs="*", help="default: all")
parts = [part.split(":") for part in parser.parse_args().parts or PARTS]
if unknown := {part for part, *_ in parts} - set(PARTS):
    parser.error(f"no part {', '.join(unknown)}; choose from {', '.join(PARTS)}")
warnings.simplefilter("ignore")  # the peers warn of their own convergence
for part, *pieces in parts:
    import_module(f"benchmarks.{part}").main(*pieces)
