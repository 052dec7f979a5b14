/* Marks numbered ranges on many threads and in children, and keeps a ledger that outlasts a kill.

   busy LEDGER THREADS ROUNDS CHILDREN PAUSE_US
   Threads go on for ROUNDS, and until the children have come and gone. With -DOPENCL they launch
   a kernel in each range. Anyone can end it early by setting the ledger's `stop`. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILD_ROUNDS = 20, MOST_THREADS = 256, LAUNCHES_IN_FLIGHT = 256 };

static struct {
    _Atomic int64_t pid, stop, finished, children_left, padding[4];
    struct { _Atomic int64_t begun, done, padding[6]; } workers[1023];
} *ledger;
static long rounds, pause_us;

#ifdef OPENCL
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
static cl_command_queue queue;
static cl_kernel kernel;

static void start_device(void) {
    const char *source = "__kernel void nothing() {}";
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL)) exit(3);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    kernel = clCreateKernel(program, "nothing", NULL);
}

static void finish(void) { clFinish(queue); }

static void launch(long round) {
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL)) exit(4);
    if (round % LAUNCHES_IN_FLIGHT == 0) finish();
}
#else
static void start_device(void) {}
static void finish(void) {}
static void launch(long round) {}
#endif

static void one_round(long worker, int launches) {
    static __thread char name[24];
    if (!ledger->workers[worker].begun) sprintf(name, "%ld", worker);
    nvtxEventAttributes_t event = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    event.messageType = NVTX_MESSAGE_TYPE_ASCII;
    event.message.ascii = name;
    event.payloadType = NVTX_PAYLOAD_TYPE_INT64;
    event.payload.llValue = ledger->workers[worker].begun++;
    if (worker % 2) {
        nvtxRangeId_t range = nvtxRangeStartEx(&event);
        if (launches) launch(event.payload.llValue);
        nvtxRangeEnd(range);
    } else {
        nvtxRangePushEx(&event);
        if (launches) launch(event.payload.llValue);
        nvtxRangePop();
    }
    ledger->workers[worker].done++;
}

static void *work(void *worker) {
    for (long round = 0; (round < rounds || ledger->children_left) && !ledger->stop; round++) {
        one_round((long)worker, 1);
        if (pause_us) usleep(pause_us);
    }
    finish();
    return NULL;
}

static int be_a_child(long worker) {
    for (int round = 0; round < CHILD_ROUNDS; round++) one_round(worker, 0);
    return 0;
}

/* By turns, a child leaves by _exit, leaves by exit, or runs this program afresh. */
static void have_a_child(char **words, long worker) {
    char number[24];
    int status;
    sprintf(number, "%ld", worker);
    pid_t child = fork();
    if (!child && worker % 3 == 0) _exit(be_a_child(worker));
    if (!child && worker % 3 == 1) exit(be_a_child(worker));
    if (!child) _exit(execl(words[0], words[0], words[1], number, NULL));
    if (waitpid(child, &status, 0) != child || status) exit(5);
}

int main(int count, char **words) {
    int file = open(words[1], O_RDWR);
    ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (count == 3) return be_a_child(atol(words[2]));
    long thread_count = atol(words[2]);
    pthread_t threads[MOST_THREADS];
    rounds = atol(words[3]);
    ledger->children_left = atol(words[4]);
    pause_us = atol(words[5]);
    nvtxInitialize(NULL); /* NVTX's own start is not safe across a fork */
    start_device();
    ledger->pid = getpid();
    for (long at = 0; at < thread_count; at++) pthread_create(&threads[at], NULL, work, (void *)at);
    for (long worker = thread_count; ledger->children_left; ledger->children_left--)
        have_a_child(words, worker++);
    for (long at = 0; at < thread_count; at++) pthread_join(threads[at], NULL);
    ledger->finished = 1;
    puts("done");
}
