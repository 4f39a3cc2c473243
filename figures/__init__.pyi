from .catalogue import FIGURES
from .explorer import serve
from .gallery import draw, require_image, require_style, save, save_figures
from .presets import preset
from .report.document import DEFAULT_ERRATUM, DEFAULT_REPORT, write_erratum, write_report
from .report.reproduction import Reproduction, reproduce

__all__ = [
    "DEFAULT_ERRATUM",
    "DEFAULT_REPORT",
    "FIGURES",
    "Reproduction",
    "draw",
    "preset",
    "reproduce",
    "require_image",
    "require_style",
    "save",
    "save_figures",
    "serve",
    "write_erratum",
    "write_report",
]
