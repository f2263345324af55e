// packets ADDRESS BURSTS sends that many bursts of datagrams to the discard port, and sleeps after
// each for an uneven time.
#include <arpa/inet.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char** argv) {
  struct sockaddr_in to = {.sin_family = AF_INET, .sin_port = htons(9)};
  if (argc < 3 || inet_pton(AF_INET, argv[1], &to.sin_addr) != 1) return 2;
  const int out = socket(AF_INET, SOCK_DGRAM, 0);
  const char payload[64] = {0};
  for (long burst = 0; burst < atol(argv[2]); ++burst) {
    for (int i = 0; i < 32; ++i) {
      sendto(out, payload, sizeof payload, 0, (struct sockaddr*)&to, sizeof to);
    }
    // Spread over a whole period at 499 Hz, or the bursts would fall into step with the samples.
    usleep(1200 + rand() % 2004);
  }
  return 0;
}
