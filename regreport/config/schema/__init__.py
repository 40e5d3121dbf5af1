"""Every setting. The descriptions are the config reference and the editor's help."""

from regreport.config.schema.data import Data, Split, Sql, Variable
from regreport.config.schema.model import CLUSTERED_KINDS, Compared, Impute, ModelSettings, Selection
from regreport.config.schema.questions import Focus
from regreport.config.schema.report import Output, OwnBlock, Report, SectionName
from regreport.config.schema.whole import Config, Habits

__all__ = [
    "CLUSTERED_KINDS",
    "Compared",
    "Config",
    "Data",
    "Focus",
    "Habits",
    "Impute",
    "ModelSettings",
    "Output",
    "OwnBlock",
    "Report",
    "SectionName",
    "Selection",
    "Split",
    "Sql",
    "Variable",
]
