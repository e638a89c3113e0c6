
# Stands for uv and uvx. uv reads none of pip's settings.
[ -n "$SSL_CERT_FILE" ] || [ -z "$certificates" ] || export SSL_CERT_FILE="$certificates"

if [ "$name $1" = "uv pip" ] && need_venv; then
    # To a skill, the system's Python is its own.
    for word; do
        shift
        if [ "$word" = --system ]; then export VIRTUAL_ENV="$venv"; else set -- "$@" "$word"; fi
    done
    # uv prefers this variable to a project's .venv, so it is set only where there is none.
    folder=$PWD
    until [ -e "$folder/.venv" ] || [ "$folder" = "$workspace" ] || [ -z "$folder" ]; do folder=${folder%/*}; done
    [ -e "$folder/.venv" ] || export VIRTUAL_ENV="${VIRTUAL_ENV:-$venv}"
fi
exec "$real" "$@"
