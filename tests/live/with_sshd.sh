#!/usr/bin/env bash
# with_sshd.sh FOLDER makes keys, and FOLDER/ssh_config, in which the host "lab" is a real sshd for this user. ssh
# starts that sshd on a pipe for each connection, so nothing listens on a port and nothing outlives the test.
set -euo pipefail
cd "$1"
ssh-keygen -q -t ed25519 -N '' -f host_key
ssh-keygen -q -t ed25519 -N '' -f user_key
echo "lab $(cat host_key.pub)" >known_hosts

cat >sshd_config <<END
HostKey "$PWD/host_key"
AuthorizedKeysFile "$PWD/user_key.pub"
PasswordAuthentication no
KbdInteractiveAuthentication no
StrictModes no
UsePAM $([[ $EUID == 0 ]] && echo yes || echo no)
SetEnv "WARPSIGHT_RUNTIME_DIR=$PWD/runs"
END

cat >ssh_config <<END
Host lab
  ProxyCommand /usr/sbin/sshd -i -f "$PWD/sshd_config"
  IdentityFile "$PWD/user_key"
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile "$PWD/known_hosts"
  KexAlgorithms curve25519-sha256
  BatchMode yes
END
