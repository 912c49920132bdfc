"""Runs the tests that use PyOpenCL, one to a case."""

import sys
import unittest

from clients_test import Clients
from report_case import report_case


def main() -> None:
    for name in unittest.defaultTestLoader.getTestCaseNames(Clients):
        result = unittest.TextTestRunner(sys.stderr, verbosity=0).run(Clients(name))
        report_case(name.removeprefix("test_"), 0 if result.wasSuccessful() else 1, 0)


if __name__ == "__main__":
    main()
