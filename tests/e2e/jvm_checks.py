"""What the stacks of com.shop's programs must look like, on any processor."""

from e2e.jvm_programs import INTO_JAVA, named_share

KEEP_AUDIT_APART = ("-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,*Frames.audit")


def frames(*names):
    return [name if name == "..." else f"com.shop.Frames.{name}" for name in names]


def version_of(jdk):
    return 17 if jdk == "debian" else int(jdk.partition("-")[2])


def require_split(profile):
    """Shop's whole chain with its lines, and its two branches within 5 points."""
    profile.require(0.98)
    profile = profile.through("JavaMain")
    shop = "com.shop.Shop"
    chain = [*INTO_JAVA, f"{shop}.main at main", f"{shop}.serve at serve", f"{shop}$$Lambda.run"]
    chain.append(f"{shop}.lambda$main$0 at lambda")
    for name, expected in [("heavy", 0.7), ("light", 0.3)]:
        branch = [f"{shop}.order at order {name}", f"{shop}.{name} at {name}"]
        share = profile.share(*chain, *branch, "com.shop.Cart.total at total")
        print(f"\n{name} has {share:.1%} of {profile.total} samples")
        assert abs(share - expected) < 0.05, repr(profile)


def require_stable_names(profile, jdk):
    proxy = "com.sun.proxy.$Proxy.run" if version_of(jdk) < 16 else "jdk.proxy.$Proxy.run"
    chain = [*frames("names"), proxy, "com.shop.Frames$$Lambda.invoke", *frames("größe𠮷")]
    profile.through("com.shop.Cart.total").require(0.98, *chain)


def require_jni(profile):
    into_c = ["JavaMain", "...", *frames("main", "...", "jni", "inC"), "Java_com_shop_Frames_inC"]
    profile.through("c_spin").require(0.99, *into_c, "c_spin")
    back = ["jni_CallStaticVoidMethod", "...", *INTO_JAVA, *frames("fromC")]
    profile.through("com.shop.Cart.total").require(0.99, *into_c, "...", *back)


def require_calls(profile):
    profile.require(0.99)
    profile.through(*frames("dispatch")).require(
        0.99, *frames("calls", "fibonacci", "...", "fibonacci", "dispatch")
    )
    assert named_share(profile) >= 0.99


def require_stubs(profile, jdk):
    profile.require(0.98)
    in_stubs = profile.through("JavaMain").where(lambda stack: "[stub]" in str(stack))
    in_stubs.require(0.98, *INTO_JAVA, "...", *frames("stubs"))
    # Only these list their intrinsics.
    copying = "arraycopy [stub]" if 8 < version_of(jdk) < 22 else "StubRoutines [stub]"
    assert any(stack[-1].endswith(copying) for stack in in_stubs.stacks)


def require_exceptions(profile):
    profile.require(0.98)
    chain = [*frames("exceptions", *["fail"] * 6), "java.lang.IllegalStateException.<init>"]
    profile.through("JVM_FillInStackTrace").require(0.98, *chain)


def require_deoptimised(profile):
    chain = frames("deoptimised", "price at price", "audit")
    profile.through("JavaMain").require(0.98, *chain, "...", "com.shop.Cart.total at total")


def require_carrier(profile):
    busy = profile.through("com.shop.Cart.total")
    carrier = ["java.util.concurrent.ForkJoinWorkerThread.run", "..."]
    entry = ["jdk.internal.vm.Continuation.run", "...", "jdk.internal.vm.Continuation.enter", "..."]
    busy.require(0.98, *carrier, *entry, "com.shop.Frames$$Lambda.run", "...", *frames("resume"))
    # It works at every hundredth depth, so a frame too many or too few shows.
    depths = busy.where(lambda stack: "[frames on the heap]" not in stack).stacks
    assert {stack.count(*frames("resume")) for stack in depths} == {1, 101, 201, 301, 401}
