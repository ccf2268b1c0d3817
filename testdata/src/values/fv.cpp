#include "euler.hpp"
using Kokkos::View;
struct Mesh {
  View<double* [3]> xyz, centre;
  View<int* [4]> nodes, neigh;
  int n;
};

void residual(Mesh m, View<double* [5]> U, View<double* [5][3]> grad, View<double* [5]> R) {
  Kokkos::parallel_for("residual", m.n, KOKKOS_LAMBDA(int c) {
    V3 p[4];
    for (int i = 0; i < 4; ++i) p[i] = load3(m.xyz, m.nodes(c, i));
    const double vol = tet_volume(p);
    const V3 xc = load3(m.centre, c);
    double acc[5] = {0, 0, 0, 0, 0};
    for (int f = 0; f < 4; ++f) {
      double area;
      const V3 n = face_normal(p, f, area);
      const V3 xf = (1.0 / 3) * (p[(f + 1) & 3] + p[(f + 2) & 3] + p[(f + 3) & 3]);
      const int nb = m.neigh(c, f);
      const V3 dl = xf - xc;
      const V3 dr = xf - load3(m.centre, nb);
      double UL[5], UR[5], F[5];
      for (int k = 0; k < 5; ++k) {
        UL[k] = U(c, k) + grad(c, k, 0) * dl.x + grad(c, k, 1) * dl.y + grad(c, k, 2) * dl.z;
        UR[k] = U(nb, k) + grad(nb, k, 0) * dr.x + grad(nb, k, 1) * dr.y + grad(nb, k, 2) * dr.z;
      }
      hll(UL, UR, n, F);
      for (int k = 0; k < 5; ++k) acc[k] -= area * F[k];
    }
    for (int k = 0; k < 5; ++k) R(c, k) = acc[k] / vol;
  });
}
