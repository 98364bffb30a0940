"""Installs winnow's result hooks, then gives way to the next sitecustomize.

Every Python that the command starts reads this file, Python 2 included.
"""

import os
import sys

_here = os.path.dirname(os.path.abspath(__file__))
_wanted = os.environ.get("WINNOW_CAPTURE") == os.path.dirname(_here)

if _wanted and sys.hexversion >= 0x03060000:
    import winnow_capture

    winnow_capture.install()

_reach = os.path.dirname(os.environ.get("WINNOW_REACH", ""))
if _reach and sys.hexversion >= 0x03060000 and os.path.exists(_reach + "/winnow_reach.py"):
    sys.path.insert(0, _reach)
    try:
        __import__("winnow_reach")
    finally:
        sys.path.remove(_reach)

if _here in sys.path:
    # Joining this folder to an empty value made an empty entry, which means the current folder.
    _after = sys.path.index(_here) + 1
    _joined_empty = os.environ.get("PYTHONPATH", "").endswith(_here + os.pathsep)
    if _joined_empty and sys.path[_after : _after + 1] in ([""], [os.getcwd()]):
        del sys.path[_after]
    sys.path[:] = [_entry for _entry in sys.path if _entry != _here]

    _self = sys.modules.pop("sitecustomize", None)
    try:
        __import__("sitecustomize")
    except ImportError as _error:
        if "sitecustomize" not in str(_error):
            raise
    finally:
        if _self is not None:
            sys.modules.setdefault("sitecustomize", _self)

_order = os.path.dirname(_here) + "/fork-before"
if _wanted and sys.hexversion >= 0x03060000 and os.path.exists(_order):
    __import__("winnow_capture.warm", fromlist=["arm"]).arm(_order)
