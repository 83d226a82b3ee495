"""The report: a page for a clinician, figures and tables for a paper, and the verdict in the terminal."""

from pathlib import Path

from synthtrial.core.stage import run_stage
from synthtrial.report import terminal
from synthtrial.report.study import Study
from synthtrial.report.writing import write_metrics, write_report


def main() -> None:
    study = Study.load()
    page = write_report(study, Path("report"))
    write_metrics(study, Path("metrics"))
    terminal.show(study, page)


if __name__ == "__main__":
    run_stage(main)
