# Sourced by each hook's command, with $hook set: runs hooks/$hook.py, or says once that there is no Python for it.
# Finding one takes longer than a hook, so it is noted in the plugin's data folder. An empty note means none.
note=${CLAUDE_PLUGIN_DATA:+$CLAUDE_PLUGIN_DATA/python}
python=unknown
[ -f "$note" ] && IFS= read -r python <"$note"

if [ "$python" = unknown ] || [ ! -x "$python" ]; then
    case ${python:+gone}:$hook in
    gone:* | :session_start | :user_prompt_submit)
        . "$CLAUDE_PLUGIN_ROOT/hooks/python.sh"
        find_python
        [ -z "$note" ] || { mkdir -p "$CLAUDE_PLUGIN_DATA" && printf '%s\n' "$python" >"$note.$$" && mv "$note.$$" "$note"; } 2>/dev/null
        ;;
    esac
fi
[ -z "$python" ] || exec "$python" -I -S "$CLAUDE_PLUGIN_ROOT/hooks/$hook.py"

said='nest needs Python 3.9 or later, and none is on the PATH. Install one as python3, or run `claude plugin disable nest@nest`.'
while IFS= read -r line || [ -n "$line" ]; do
    case $hook:$line in
    session_start:*'"startup"'*) printf '{"systemMessage": "%s"}' "$said" ;;
    user_prompt_submit:*'"/nest:'*) printf '{"decision": "block", "reason": "%s"}' "$said" ;;
    esac
done
exit 0
