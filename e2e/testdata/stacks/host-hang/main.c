#include <unistd.h>

int main(void) {
  sleep(40); // here
  return 0;
}
