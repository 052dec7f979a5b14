// Host code alone, so that any C++ compiler builds it. The kernel comes from OpenCL's source.
#include <sycl/backend.hpp>
#include <sycl/kernel.hpp>
#include <sycl/queue.hpp>
#include <sycl/usm.hpp>

int main() {
    sycl::queue queue;
    const char *source = "kernel void doubled(global int *values) { values[get_global_id(0)] *= 2; }";
    cl_context context = sycl::get_native<sycl::backend::opencl>(queue.get_context());
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
    cl_kernel native = clCreateKernel(program, "doubled", nullptr);
    sycl::kernel kernel = sycl::make_kernel<sycl::backend::opencl>(native, queue.get_context());

    int *values = sycl::malloc_shared<int>(64, queue), result = 0;
    queue.memset(values, 1, 64 * sizeof(int)).wait(); // fill
    queue.submit([&](sycl::handler &group) { // launch
        group.set_args(values);
        group.parallel_for(sycl::nd_range<1>(64, 16), kernel);
    });
    queue.wait(); // wait
    queue.memcpy(&result, values, sizeof result).wait(); // copy
    return result != 0x02020202;
}
