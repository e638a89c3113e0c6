
# Makes the skill's venv, unless it is there. A version manager chooses the Python by the workspace.
need_venv() {
    [ -e "$venv/.ready" ] && [ -x "$venv/bin/python3" ] && return
    (cd "$workspace" 2>/dev/null; exec "$base" -I "$support/make_venv.py" "$venv" "$user_base") </dev/null >/dev/null
    [ -x "$venv/bin/python3" ]
}
