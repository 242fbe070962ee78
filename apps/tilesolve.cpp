#include "apps/program.hpp"

int main(int argc, char** argv) {
  return run_program(tilesolve::app::Program::Tilesolve, argc, argv);
}
