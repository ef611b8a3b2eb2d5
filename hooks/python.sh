# Sourced. find_python sets $python to a Python of 3.9 or later, or to nothing.
# `python3` may be missing, too old, a version manager's shim, or on Windows a link to the Store.
find_python() {
    asked='import os, sys; sys.version_info >= (3, 9) and sys.stdout.buffer.write(os.fsencode(os.path.realpath(sys.executable)))'
    for name in python3 python py python3.14 python3.13 python3.12 python3.11 python3.10 python3.9; do
        python=$("$name" -I -S -c "$asked" 2>/dev/null </dev/null) && [ -x "$python" ] && return
    done
    python=
}
