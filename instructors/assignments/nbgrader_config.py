"""Settings for nbgrader, which reads this file when it is run in this folder."""

import sys
from pathlib import Path

COURSE = Path(__file__).resolve().parent
sys.path.insert(0, str(COURSE))  # so that the package `marking` is found

c = get_config()  # noqa: F821
c.CourseDirectory.course_id = "rlcore"
c.CourseDirectory.root = str(COURSE)

c.Execute.timeout = 120  # seconds for each cell, and again for the scoring
c.Execute.iopub_timeout = 20  # seconds for an interrupted cell to stop

c.ZipCollectApp.collector_plugin = "marking.collecting.Collector"
# For file names that the collector does not know, give your own pattern:
# c.FileNameCollectorPlugin.named_regexp = r".*_(?P<student_id>\w+)_attempt_.*"

c.Autograde.pre_convert_hook = "marking.running.start_marking"
c.Autograde.sanitize_preprocessors = [
    "marking.repairing.RepairCells",
    "nbgrader.preprocessors.ClearOutput",
    "nbgrader.preprocessors.OverwriteKernelspec",
    "nbgrader.preprocessors.OverwriteCells",
    "nbgrader.preprocessors.CheckCellMetadata",
]
c.Autograde.autograde_preprocessors = [
    "marking.running.RunAndScore",
    "nbgrader.preprocessors.LimitOutput",
    "marking.reporting.SaveMarks",
    "nbgrader.preprocessors.AssignLatePenalties",
]

c.ExportApp.plugin_class = "marking.reporting.MarksTable"
c.GenerateFeedback.exporter_class = "marking.reporting.FeedbackPage"
c.GenerateFeedback.preprocessors = [
    "marking.reporting.GetMarks",
    "nbconvert.preprocessors.CSSHTMLHeaderPreprocessor",
]
c.GenerateFeedback.force = True  # A page always shows the present marks.
