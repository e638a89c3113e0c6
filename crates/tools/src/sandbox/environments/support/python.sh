
# Stands for python and pip.
if ! need_venv; then
    case $name in pip*) set -- -m pip "$@" ;; esac
    exec "$base" "$@"
fi
case "$name $1 $2" in
pip* | *" -m pip") [ -e "$venv/.has-pip" ] || "$venv/bin/python3" -I "$support/get_pip.py" </dev/null >&2 || exit ;;
esac
case $name in
pip*) exec "$venv/bin/python3" "$venv/bin/pip" "$@" ;;
*) exec "$venv/bin/python3" "$@" ;;
esac
