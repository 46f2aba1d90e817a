"""The `warplint` command: it hands over to the program in this package."""

import os
import sys

from warplint import _launch


def main() -> None:
    _launch.become([os.fspath(_launch.COMMAND), *sys.argv[1:]], _launch.first_environment())


if __name__ == "__main__":
    main()
