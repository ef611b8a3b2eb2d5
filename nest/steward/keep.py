"""The keeper's program: `keep.py MEMBER_FOLDER`, with its order on standard input. It needs none of the CLI."""

import json
import os
import sys

if __name__ == "__main__":
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))
    from nest.errors import Refused
    from nest.steward import keeper

    members, name = os.path.split(sys.argv[1])
    try:
        keeper.main(os.path.dirname(members), name, json.load(sys.stdin))
    except (Refused, OSError) as error:
        sys.exit(str(error))
