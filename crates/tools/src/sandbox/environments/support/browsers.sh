
# Links each of the user's browsers, from the folder in the first argument, and then runs the other arguments.
for browser in "$1"/*-*; do
    [ -e "$browsers/${browser##*/}" ] || command -p ln -sfn "$browser" "$browsers/${browser##*/}" 2>/dev/null
done
shift
exec "$@"
