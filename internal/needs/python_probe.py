"""Fails unless the module in $NEED can be imported. Prints its distribution's name and version, if it has one.

It reads the metadata itself, since importlib.metadata would take longer than all the rest of a short run's start.
"""
import importlib.util
import os
import sys

need = os.environ["NEED"]
module = need.split("<")[0].split(">")[0].split("=")[0].split("!")[0]
spec = importlib.util.find_spec(module)
if not spec:
    sys.exit(1)


def read(*path):
    try:
        with open(os.path.join(*path), errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def metadata_folders(site):
    names = os.listdir(site) if os.path.isdir(site) else []
    return [os.path.join(site, name) for name in sorted(names) if name.endswith((".dist-info", ".egg-info"))]


def has_the_modules_name(folder):
    return os.path.splitext(os.path.basename(folder))[0].split("-")[0].lower() == module.split(".")[0].lower()


def candidates():
    """Yields the metadata that may be the module's, the cheapest to find first."""
    location = spec.origin or next(iter(spec.submodule_search_locations or []), "")
    for site in sys.path:
        if site and location.startswith(os.path.join(site, module.split(".")[0])):
            folders = metadata_folders(site)
            yield from filter(has_the_modules_name, folders)
            listed = "\n" + os.path.relpath(location, site)
            yield from (folder for folder in folders if listed in "\n" + read(folder, "RECORD"))
            yield from (folder for folder in folders if module.split(".")[0] in read(folder, "top_level.txt").split())
    for site in sys.path:  # An editable install keeps its code elsewhere.
        named = filter(has_the_modules_name, metadata_folders(site))
        yield from (folder for folder in named if '"editable"' in read(folder, "direct_url.json"))


for folder in candidates():
    head = (read(folder, "METADATA") or read(folder, "PKG-INFO") or read(folder)).split("\n\n")[0]
    fields = dict(line.split(": ", 1) for line in head.splitlines() if ": " in line)
    if "Name" in fields and "Version" in fields:
        print("\ndistribution", fields["Name"], fields["Version"])
        break
else:
    if need != module:  # Only a bound is worth running the module's code for.
        print("\ndistribution", module, importlib.import_module(module).__version__)
