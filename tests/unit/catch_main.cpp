// Version 2 of Catch2 has no library that brings a main function.
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
