"""How each metric is named and written in reports."""

from collections.abc import Mapping
from typing import Any

from evenhand.report.document import Number

_SHARE, _SCORE, _SUM = ".1%", ".3f", ".2f"
_METRICS = {
    "auc": ("AUC", _SCORE),
    "macro_f1": ("Macro-F1", _SCORE),
    "recall": ("Recall", _SHARE),
    "positive_rate": ("Labelled abusive", _SHARE),
    "flag_rate": ("Flagged", _SHARE),
    "fpr": ("Harmless flagged", _SHARE),
    "fnr": ("Abusive missed", _SHARE),
    "subgroup_auc": ("Subgroup AUC", _SCORE),
    "bpsn_auc": ("BPSN AUC", _SCORE),
    "bnsp_auc": ("BNSP AUC", _SCORE),
    "worst_bpsn_auc": ("Worst BPSN", _SCORE),
    "fped": ("FPED", _SUM),
    "fned": ("FNED", _SUM),
    "total_gap": ("FPED + FNED", _SUM),
    "chance_floor": ("Chance floor", _SUM),
    "excess": ("Excess", _SUM),
    "flip_rate": ("Flip rate", _SHARE),
    "challenge_auc": ("Challenge AUC", _SCORE),
    "auc_synt": ("AUC synt", _SCORE),
    "mbe": ("MBE", _SCORE),
    "data_score": ("Data score", _SCORE),
    "model_score": ("Model score", _SCORE),
}


def title(metric: str) -> str:
    return _METRICS[metric][0]


def number(record: Mapping[str, Any], metric: str, *, signed: bool = False) -> Number:
    """A metric of a result's record, with the interval and the reason that stand beside it."""
    style = ("+" if signed else "") + _METRICS[metric][1]
    interval, reason = record.get(f"{metric}_interval"), record.get(f"{metric}_reason")
    return Number(record.get(metric), interval, style, reason)
