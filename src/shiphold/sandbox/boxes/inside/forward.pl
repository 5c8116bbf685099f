# Passes connections from a port of the sandbox's own loopback to a Unix socket.
#
# It returns once the port is open, and carries on in the background. It is Perl with no modules
# because it starts in every sandbox: Python would take as long to start as the sandbox does.

my ($path, $port) = @ARGV;
my ($AF_UNIX, $AF_INET, $SOCK_STREAM, $IPPROTO_TCP, $TCP_NODELAY, $SHUT_WR) = (1, 2, 1, 6, 1, 1);

sub pour {
    my ($source, $target) = @_;
    while (sysread $source, my $data, 65536) {
        syswrite($target, $data) == length $data or last;
    }
    shutdown $target, $SHUT_WR;
    exit;
}

socket my $listener, $AF_INET, $SOCK_STREAM, 0 or die "socket: $!";
bind $listener, pack("S n C4 x8", $AF_INET, $port, 127, 0, 0, 1) or die "bind: $!";
listen $listener, 128 or die "listen: $!";
exit if fork // die "fork: $!";

$SIG{CHLD} = "IGNORE";
while (1) {
    accept my $client, $listener or next;
    next if fork // 1;
    setsockopt $client, $IPPROTO_TCP, $TCP_NODELAY, 1;
    socket my $relay, $AF_UNIX, $SOCK_STREAM, 0 or exit;
    connect $relay, pack("S Z108", $AF_UNIX, $path) or exit;
    (fork // exit) ? pour($client, $relay) : pour($relay, $client);
}
