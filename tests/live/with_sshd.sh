#!/usr/bin/env bash
# Runs a command beside a real sshd of its own, which listens on loopback only and takes only a key made here. To the
# command's `warpsight`, that sshd is the host $WARPSIGHT_TEST_HOST. WARPSIGHT names the program to start there.
set -euo pipefail
sshd=/usr/sbin/sshd
if [[ ! -x $sshd ]] || [[ $EUID == 0 && ! -d /run/sshd ]]; then
  echo "skipped: needs $sshd (Debian's openssh-server), and as root the folder /run/sshd"
  exit 77
fi

folder=$(mktemp -d)
daemon=
stop() {
  if [[ -n $daemon ]]; then kill "$daemon" 2>/dev/null || true; fi
  wait
  rm -rf "$folder"
}
trap stop EXIT

ssh-keygen -q -t ed25519 -N '' -f "$folder/host_key"
ssh-keygen -q -t ed25519 -N '' -f "$folder/user_key"
echo "lab $(cat "$folder/host_key.pub")" >"$folder/known_hosts"
port=$(/usr/bin/python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')

# Root's account often has no password, which sshd takes for a locked one unless PAM decides.
cat >"$folder/sshd_config" <<END
ListenAddress 127.0.0.1:$port
HostKey "$folder/host_key"
PidFile "$folder/sshd.pid"
AuthorizedKeysFile "$folder/user_key.pub"
PasswordAuthentication no
KbdInteractiveAuthentication no
StrictModes no
UsePAM $([[ $EUID == 0 ]] && echo yes || echo no)
AcceptEnv WARPSIGHT_RUNTIME_DIR
END

cat >"$folder/ssh_config" <<END
Host lab server
  HostName 127.0.0.1
  Port $port
  HostKeyAlias lab
  IdentityFile "$folder/user_key"
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile "$folder/known_hosts"
  KexAlgorithms curve25519-sha256
  SendEnv WARPSIGHT_RUNTIME_DIR
  BatchMode yes
END

"$sshd" -D -e -f "$folder/sshd_config" 2>"$folder/sshd.log" &
daemon=$!
# It writes this file once it listens.
until [[ -s $folder/sshd.pid ]]; do
  if ! kill -0 "$daemon" 2>/dev/null; then
    cat "$folder/sshd.log"
    exit 1
  fi
  sleep 0.05
done

WARPSIGHT_TEST_HOST=lab WARPSIGHT_SSH="ssh -F $folder/ssh_config" WARPSIGHT_REMOTE=$(printf %q "$WARPSIGHT") "$@"
