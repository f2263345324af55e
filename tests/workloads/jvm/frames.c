// The native half of com.shop.Frames.jni: busy itself, and calling back into Java.
#include <jni.h>

static volatile unsigned long sink;

__attribute__((noinline)) static void c_spin(void) {
  for (int i = 0; i < 100000; ++i) sink += i;
}

JNIEXPORT void JNICALL Java_com_shop_Frames_inC(JNIEnv* env, jclass frames) {
  c_spin();
  (*env)->CallStaticVoidMethod(env, frames, (*env)->GetStaticMethodID(env, frames, "fromC", "()V"));
  ++sink;
}
