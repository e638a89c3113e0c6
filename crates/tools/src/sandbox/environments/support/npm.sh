
# Stands for npm and npx. Outside a project, they work on the skill's packages.
command= has_names= is_own=
for word; do
    case $word in
    -g | --global | --location* | --prefix* | -C) [ "$name" = npx ] && [ -n "$command" ] || exec "$real" "$@" ;;
    --) break ;;
    -*) ;;
    *) if [ -z "$command" ]; then command=$word; else has_names=1; fi ;;
    esac
done

project=$PWD
until [ -e "$project/package.json" ] || [ "$project" = "$workspace" ] || [ -z "$project" ]; do project=${project%/*}; done
# A skill's own folder is read-only, so the packages that it lists go to the environment too.
if [ -n "$SKILL_DIR" ]; then
    own=$(cd -P "$SKILL_DIR" 2>/dev/null && pwd)
    case $(cd -P "$project/" && pwd)/ in "${own:-?}"/*) is_own=1 ;; esac
fi
[ -n "$is_own" ] || [ ! -e "$project/package.json" ] || exec "$real" "$@"

if [ "$name" = npx ]; then
    [ -n "$command" ] && [ -e "$packages/node_modules/.bin/$command" ] && set -- --prefix "$packages" "$@"
    exec "$real" "$@"
fi
case $command in
install | i | add | ci)
    [ -n "$is_own" ] || project=$SKILL_DIR
    if [ -z "$has_names" ] && [ -n "$project" ] && [ -e "$project/package.json" ]; then
        listed=$(node -p 'const { dependencies, devDependencies } = require(process.argv[1]);
            Object.entries({ ...devDependencies, ...dependencies }).map((pair) => pair.join("@")).join("\n")' \
            "$project/package.json") || exit
        for word; do
            shift
            [ "$word" = "$command" ] || set -- "$@" "$word"
        done
        set -f
        IFS='
'
        set -- install "$@" $listed
    fi
    exec "$real" --prefix "$packages" "$@"
    ;;
uninstall | un | remove | rm | update | up | upgrade | ls | list | outdated | rebuild | audit | explain | why)
    exec "$real" --prefix "$packages" "$@"
    ;;
esac
exec "$real" "$@"
