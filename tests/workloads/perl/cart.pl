# Known call chains: cart.pl MODE [SECONDS]. Tests find lines by their closing comments.
use strict;
use warnings;

use List::Util qw(first);

package Cart {
    sub total {
        my ($count) = @_;
        my $value = 0;
        for my $item (1 .. $count) {    # at loop
            $value += $item * $item % 7;    # at sum
        }
        return $value;
    }
}

# CPU time gives as many samples on a busy machine as on an idle one.
sub repeat {
    my ($work, $seconds) = @_;
    my $end = (times)[0] + $seconds;
    $work->(9000 + int rand 2000) while (times)[0] < $end;    # at repeat
}

sub heavy {
    Cart::total(7 * shift);    # at heavy
}

sub light {
    Cart::total(3 * shift);    # at light
}

sub split {
    my ($count) = @_;
    heavy($count);    # at first
    light($count);    # at second
}

sub callbacks {
    first { heavy($_) < 0 } @_;
}

sub sorting {
    my @sorted = sort { light($a) <=> $b } @_, @_;
}

package Guarded {
    use overload '""' => \&text;

    sub text {
        eval { eval 'main::heavy(10000)' };
    }
}

sub evals {
    my $text = "" . bless {}, "Guarded";
}

sub threads {
    my ($count) = @_;
    require threads;
    $_->join for map { threads->create($_, 30 * $count) } \&heavy, \&light;
}

sub deep {
    my ($count, $depth) = (@_, 600);
    no warnings "recursion";
    $depth > 0 ? deep($count, $depth - 1) : heavy($count);
}

sub made {
    my ($letter, $count) = @_;
    eval "sub ${letter}_made { my \$n = shift; 1 while \$n-- } ${letter}_made($count)";
    delete $main::{"${letter}_made"};
}

sub even_turn { made("e", @_) }

sub odd_turn { made("o", @_) }

sub churn {
    even_turn(@_);
    odd_turn(@_);
}

sub waits {
    select undef, undef, undef, 0.3;
}

repeat(main->can($ARGV[0]), $ARGV[1] // 300);    # at main
