// The jobs of primitives.lua that CUB has. It is given its output and temporary memory beforehand.

#include <chrono>
#include <cstdio>
#include <cub/cub.cuh>
#include <sstream>
#include <string>

static std::string metric, job, variant;
static int n;

static void require(bool holds) {
    if (!holds || cudaDeviceSynchronize() != cudaSuccess)
        std::fprintf(stderr, "%s is wrong\n", metric.c_str()), std::exit(1);
}

template <class T> struct Array {
    T *data;
    explicit Array(size_t count) { require(cudaMalloc(&data, count * sizeof(T)) == cudaSuccess); }
    Array(const Array &) = delete;
    ~Array() { cudaFree(data); }
    T operator[](size_t i) const {
        T element;
        cudaMemcpy(&element, data + i, sizeof element, cudaMemcpyDeviceToHost);
        return element;
    }
};

// Floats are in [0, 1), and integers take all their bits.
template <class T> __global__ void generate(T *out, int count, bool is_sorted, bool is_equal) {
    long i = blockIdx.x * 256L + threadIdx.x;
    unsigned long bits = (is_equal ? 1 : i + 1) * 0x9E3779B97F4A7C15;
    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 31) * 0xBF58476D1CE4E5B9;
    bits = is_sorted ? ~0UL / count * i : bits;
    if (i < count)
        out[i] = std::is_integral_v<T> ? T(bits >> (64 - 8 * sizeof(T))) : T((bits >> 40) * 0x1p-24);
}

template <class T> struct Data : Array<T> {
    Data() : Array<T>(n) { generate<<<n / 256 + 1, 256>>>(this->data, n, variant == "sorted", variant == "equal"); }
};

template <class T> __global__ void find_fall(const T *keys, int count, int *has_fall) {
    long i = blockIdx.x * 256L + threadIdx.x;
    if (i + 1 < count && keys[i] > keys[i + 1])
        *has_fall = 1;
}

// `work` takes CUB's temporary memory and its size. The first run warms up.
template <class Work> static void measure(Work work) {
    size_t bytes = 0;
    work(nullptr, bytes);
    Array<char> temporary(bytes);
    std::printf("%s", metric.c_str());
    for (int sample = 0; sample < 10; sample++) {
        cudaDeviceSynchronize();
        auto start = std::chrono::steady_clock::now();
        work(temporary.data, bytes);
        cudaDeviceSynchronize();
        if (sample > 0)
            std::printf(" %.9f", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::printf("\n");
}

#define CALL(function, ...) [&](void *room, size_t &bytes) { function(room, bytes, __VA_ARGS__); }

struct IsOverHalf {
    template <class T> __device__ bool operator()(T x) const { return x > T(0.5); }
};

template <class T> __global__ void cut_to_whole(T *out, const unsigned *bits, int count, int limit) {
    long i = blockIdx.x * 256L + threadIdx.x;
    if (i < count)
        out[i] = T(bits[i] % limit);
}

template <class T> static void histogram(bool is_whole) {
    int bins = job == "histogram" ? 256 : 65536;
    Data<T> x;
    if (is_whole)
        cut_to_whole<<<n / 256 + 1, 256>>>(x.data, Data<unsigned>().data, n, bins);
    Array<int> counts(bins);
    measure(CALL(cub::DeviceHistogram::HistogramEven, x.data, counts.data, bins + 1, T(0), T(is_whole ? bins : 1), n));
    require(variant == "equal" || std::abs(1.0 * counts[7] * bins / n - 1) < 0.5);
}

template <class T> static void run_on_reals() {
    Data<T> x;
    Array<T> out(n);
    if (job == "sum") {
        measure(CALL(cub::DeviceReduce::Sum, x.data, out.data, n));
        require(std::abs(out[0] / n - 0.5) < 0.01);
    } else if (job == "scan") {
        measure(CALL(cub::DeviceScan::InclusiveSum, x.data, out.data, n));
        require(std::abs(out[n - 1] / n - 0.5) < 0.01);
    } else if (job == "filter") {
        Array<int> count(1);
        int kept = 0; // A filter's caller needs the length.
        measure([&](void *room, size_t &bytes) {
            cub::DeviceSelect::If(room, bytes, x.data, out.data, count.data, n, IsOverHalf());
            kept = count[0];
        });
        require(variant == "equal" || (std::abs(2.0 * kept / n - 1) < 0.01 && out[kept - 1] > 0.5));
    }
}

template <class T> static void sort() {
    Data<T> keys;
    Array<T> sorted(n);
    Array<unsigned> values(n), moved(n);
    if (job == "sort_values")
        measure(CALL(cub::DeviceRadixSort::SortPairs, keys.data, sorted.data, values.data, moved.data, n));
    else
        measure(CALL(cub::DeviceRadixSort::SortKeys, keys.data, sorted.data, n));
    Array<int> has_fall(1);
    cudaMemset(has_fall.data, 0, sizeof(int));
    find_fall<<<n / 256 + 1, 256>>>(sorted.data, n, has_fall.data);
    require(!has_fall[0] && sorted[0] <= keys[0] && keys[0] <= sorted[n - 1]);
}

int main(int, char **arguments) {
    for (std::istringstream names(arguments[1]); std::getline(names, metric, ',');) {
        job = metric.substr(0, metric.find(':'));
        variant = job == metric ? "" : metric.substr(job.size() + 1);
        n = std::atoi(arguments[3]);
        n = variant == "tenth" ? n / 10 / 1024 * 1024 : variant == "tenfold" ? n * 10 : n;
        bool is_wide = variant == "wide" || job == "sort_64";
        if (job == "sort" || job == "sort_64" || job == "sort_values")
            is_wide ? sort<unsigned long>() : sort<unsigned>();
        else if (variant == "integers")
            histogram<int>(true);
        else if (job == "histogram" || job == "histogram_fine")
            is_wide ? histogram<double>(false) : histogram<float>(variant == "edges");
        else
            is_wide ? run_on_reals<double>() : run_on_reals<float>();
    }
}
