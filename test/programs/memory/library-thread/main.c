// An untranslated thread that a semaphore orders after a loop sees its results.
// expect: any
#include <pthread.h>
#include <semaphore.h>
int a[1000];
sem_t ready, done;
void *writer(void *);
int main(void) {
  pthread_t thread;
  sem_init(&ready, 0, 0), sem_init(&done, 0, 0);
  pthread_create(&thread, 0, writer, 0);
#pragma omp parallel for
  for (int i = 0; i < 1000; i++) a[i] = i;
  sem_post(&ready);
  sem_wait(&done);
  pthread_join(thread, 0);
}
