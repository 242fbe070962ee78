# Sends Julia's LAPACK calls through the layer beside this file. Julia looks them up in a relay of its
# own, libblastrampoline, so preloading alone does not reach them.

module TilesolveLapack

import Libdl, LinearAlgebra

let layer = Libdl.dlopen(joinpath(@__DIR__, "libtilesolve_lapack.so"))
    for letter in "sdcz", routine in split("potrf potrs posv potri trtri lauum getrf getrs gesv getri")
        name = "$letter$(routine)_"
        LinearAlgebra.BLAS.lbt_set_forward(name, Libdl.dlsym(layer, name * "64_"), :ilp64)
    end
end

end
