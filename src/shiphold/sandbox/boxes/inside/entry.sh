# The first process of a sandbox. When it ends, the kernel ends all the others.

# Variables come on stdin, since anyone can read a command line. An engine's prelude comes first.
newline='
'
IFS= read -r exports || exit 1
eval "$exports"

# Under rootless Docker, for one. The agent's every edit would fail, and count as a wrong answer.
[ -w /shiphold/work ] || {
    echo "its user cannot write to /shiphold/work" >&2
    exit 1
}

if [ -S /shiphold/endpoint.sock ]; then
    python3 -I -S /shiphold/bin/forward.py /shiphold/endpoint.sock "${SHIPHOLD_ENDPOINT##*:}" \
        </dev/null >/dev/null || {
        echo "an endpoint needs python3 in the sandbox" >&2
        exit 1
    }
fi

# Any failure ahead of this line is the sandbox's, and any after it is the command's.
echo ready
"$@"
exit $?
