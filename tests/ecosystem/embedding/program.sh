# shellcheck shell=bash
# JPype embeds libjvm in Python.
prepare() { python3 -m pip install -q --root-user-action=ignore --target packages jpype1==1.7.1; }

run() { PYTHONPATH=$HERE/packages python3 "$HERE/embed.py"; }
