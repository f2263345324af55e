// Embeds the Python library that it is given, and runs a line of code on a thread of its own.
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

static void* library;

static void* run_plugin(void* code) {
  ((void (*)(void))dlsym(library, "Py_Initialize"))();
  return ((int (*)(const char*))dlsym(library, "PyRun_SimpleString"))(code) == 0 ? code : NULL;
}

int main(int argc, char** argv) {
  if (argc != 3 || !(library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL))) return 2;
  // With these taken, Python's own key is beyond those that Wick tries, and its threads are
  // searched.
  pthread_key_t key;
  for (int i = 0; i < 40; ++i) pthread_key_create(&key, NULL);
  pthread_t thread;
  pthread_create(&thread, NULL, run_plugin, argv[2]);
  return pthread_join(thread, NULL);
}
