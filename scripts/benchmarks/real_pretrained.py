"""As `real`, with a pretrained encoder for softnn and its peers."""

from benchmarks import real


def main() -> None:
    real.names_alone()
    real.share_errors("pretrained")
