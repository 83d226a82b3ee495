"""The report: one page for a clinician, and figures and tables for a paper."""
