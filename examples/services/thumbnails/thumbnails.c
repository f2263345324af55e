// A demo service in C: reads, blurs and shrinks images for argv[1] seconds.

#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

enum { SIDE = 768 };

unsigned char image[SIDE][SIDE];
unsigned char thumbnail[SIDE / 4][SIDE / 4];

__attribute__((noinline)) int load_image(void) {
  return getrandom(image, sizeof image, 0) > 0;
}

__attribute__((noinline)) void blur(void) {
  for (int y = 1; y < SIDE - 1; ++y) {
    for (int x = 1; x < SIDE - 1; ++x) {
      image[y][x] = (image[y - 1][x] + image[y + 1][x] + image[y][x - 1] + image[y][x + 1]) / 4;
    }
  }
}

__attribute__((noinline)) void shrink(void) {
  for (int y = 0; y < SIDE; ++y) {
    for (int x = 0; x < SIDE; ++x) thumbnail[y / 4][x / 4] += image[y][x] / 16;
  }
}

__attribute__((noinline)) int make_thumbnail(void) {
  if (!load_image()) return 0;
  blur();
  shrink();
  return 1;
}

int main(int argc, char** argv) {
  const time_t end = time(NULL) + (argc > 1 ? atoi(argv[1]) : 10);
  while (time(NULL) < end && make_thumbnail()) usleep(5000);
  return 0;
}
