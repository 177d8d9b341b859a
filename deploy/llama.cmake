# Has llama-cpp-python compile libllama and ggml alone:
#   CMAKE_ARGS="-DCMAKE_PROJECT_INCLUDE=$PWD/deploy/llama.cmake" pip install .
#
# The package forces LLAMA_BUILD_COMMON on in CMake's cache, so -D cannot turn it off. A plain variable can.
set(LLAMA_BUILD_COMMON OFF) # the library behind llama.cpp's own programs, and its HTTP client
set(LLAVA_BUILD OFF)        # images and sound
