"""Executors: arrays that are written between runs, recurrent states, and outputs that are held."""

import mxnet as mx
from common import DIGITS, RANDOM, digits, random_weights, show

images, _ = digits(6)
sym, arg_params, aux_params = mx.model.load_checkpoint(DIGITS, 0)
run = sym.simple_bind(ctx=mx.cpu(), grad_req="null", data=(2, 1, 8, 8))
run.copy_params_from(arg_params, aux_params)
held = run.outputs[0]
print(held.shape, list(run.output_dict), [array.shape for array in run.arg_arrays + run.aux_arrays])
for start in (0, 2):
    run.arg_dict["data"][:] = images[start : start + 2]
    run.forward(is_train=False)
    show("held", held)
show("by keyword", run.forward(data=images[4:])[0])
show("kept", run.arg_dict["data"])
weight = next(name for name in sym.list_arguments() if name.endswith("weight"))
run.arg_dict[weight][0] = 0
show("a row written", run.forward()[0])
run.aux_arrays[0] += 0.5
show("a state written", run.forward()[0])
larger = run.reshape(allow_up_sizing=True, partial_shaping=True, data=(6, 1, 8, 8))
show("reshaped", larger.forward(data=mx.nd.array(images))[0])
arg_params[weight].copyto(run.arg_dict[weight])
show("shared", larger.forward()[0])

arg_params["data"] = mx.nd.array(images)
arg_params["softmax_label"] = mx.nd.empty((6,))
bound = sym.bind(mx.cpu(), arg_params, args_grad=None, grad_req="null", aux_states=aux_params)
show("bound", bound.forward()[0])
arg_params[weight] *= 0.5
show("the caller's array", bound.forward()[0])

# One step of a recurrent cell, whose state is fed back.
mixed = mx.sym.concat(mx.sym.Embedding(mx.sym.var("word"), input_dim=5, output_dim=3), mx.sym.var("state"))
state = mx.sym.tanh(mx.sym.FullyConnected(mixed, num_hidden=4))
cell = mx.sym.Group([mx.sym.softmax(mx.sym.FullyConnected(state, num_hidden=5)), mx.sym.BlockGrad(state)])
arrays = {"word": mx.nd.zeros(1), "state": mx.nd.zeros((1, 4)), **random_weights(cell, word=(1,), state=(1, 4))}
step = cell.bind(mx.cpu(), [arrays[name] for name in cell.list_arguments()])
scores, new_state = step.outputs
for word in RANDOM.randint(0, 5, 6):
    step.arg_dict["word"][:] = int(word)
    step.forward()
    new_state.copyto(step.arg_dict["state"])
    show("step", scores)

double = (mx.sym.var("a") + mx.sym.var("b")).simple_bind(mx.cpu(), type_dict={"a": "float64"}, a=(2,))
print(double.arg_dict["b"].dtype, double.forward(a=mx.nd.ones(2)))
