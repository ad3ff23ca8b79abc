"""softnn says what texts are about, and in what proportions.

Examples:
  softnn train
  softnn train data.path=feedback.xlsx data.text=Comment data.label=Topic out=outputs/feedback
  softnn predict checkpoint=outputs/feedback data.path=new.csv out=shares.csv

Commands:
  train     Train a model, score it, and find sub-topics
  predict   Give each row of a table its topic shares
  evaluate  Score a checkpoint, or anyone's predictions
  generate  Make documents whose topic shares are known

`softnn <command> --help` shows a command's options.
"""

import sys
from importlib import import_module

import softnn
from softnn.core.errors import InputError, check_choice

COMMANDS = ("train", "predict", "evaluate", "generate")


def main() -> int:
    command, *_ = sys.argv[1:] or ["--help"]
    if command in ("-h", "--help", "--version"):
        print(softnn.__version__ if command == "--version" else __doc__)
        return 0
    try:
        check_choice("The command", command, COMMANDS)
    except InputError as error:
        print(f"softnn: {error}", file=sys.stderr)
        return 2
    del sys.argv[1]
    return import_module(f"softnn.{command}").main()


if __name__ == "__main__":
    sys.exit(main())
