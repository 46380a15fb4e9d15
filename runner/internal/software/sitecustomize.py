"""Notes the file of each package that is imported, and otherwise leaves Python as it would be without this module.

Each note is written at once, since the program may crash or hang.
"""
import os
import sys

folder = os.path.dirname(__file__)
notes = os.path.join(folder, "imported")
machinery = sys.modules.get("_frozen_importlib_external")  # Python 2 has none.
standard = getattr(sys, "stdlib_module_names", ())


class ImportNotes:
    """A finder that finds nothing, and so is in no traceback."""

    # These are kept here, since the program may replace them.
    open, write, close = map(staticmethod, (os.open, os.write, os.close))

    @classmethod
    def find_spec(cls, name, path=None, target=None):
        # A namespace package, whose path is no list, may hold the modules of many distributions.
        if name in standard or isinstance(path, list):
            return
        try:
            # Libraries also ask for the spec of a package only to learn whether it is installed.
            if sys._getframe(2).f_code.co_name == "_find_and_load_unlocked":
                cls.note(machinery.PathFinder.find_spec(name, path).origin)
        except Exception:
            pass

    @classmethod
    def note(cls, file):
        line = os.fsencode(file) + b"\n"
        descriptor = cls.open(notes, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            cls.write(descriptor, line)
        finally:
            cls.close(descriptor)

    @staticmethod
    def invalidate_caches():
        pass


def leave_search_path():
    """Takes this folder out of all that the program can see. The processes that it starts still get it."""
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    sys.path_importer_cache.pop(folder, None)
    whole = os.environ.pop("PYTHONPATH", "")
    rest = [entry for entry in whole.split(":") if entry != folder]
    if rest:
        os.environ["PYTHONPATH"] = ":".join(rest)
    os.putenv("PYTHONPATH", whole)


leave_search_path()
if machinery:
    sys.meta_path.insert(0, ImportNotes)
# The machine's own module of this name runs as usual. Python ignores the error if there is none.
this_module = sys.modules.pop(__name__)
__import__(__name__)
