"""Building graphs: the names that nodes get, inference, and evaluation."""

import mxnet as mx
import numpy as np
from common import RANDOM, random_weights, show

S = mx.sym
x, y = S.Variable("x"), mx.symbol.var("y")
for text in """
    x+y; x+1; 1-x; x-y; x*y; 2*x; x/y; 2/x; x**2; -x; x%2; x>1; x==y; x<=y; S.maximum(x,1); S.minimum(x,y); S.pow(x,2)
    S.flatten(x); S.Flatten(data=x); S.concat(x,y); S.Concat(*[x,y],dim=0); x.reshape((1,2)); S.split(x,2); S.split(x,1)
    S.BatchNorm(x); S.LayerNorm(x); S.Dropout(x); S.zeros((1,2)); S.SoftmaxOutput(x,name='softmax')
    S.LeakyReLU(x,act_type='prelu'); S.contrib.BilinearResize2D(x,height=2,width=2); S.linalg.gemm2(x,y)
    S.Convolution(data=x,weight=y,kernel=(1,1),num_filter=1,no_bias=True,workspace=256,attr={'lr_mult':'2'})
    S.FullyConnected(x,bias=y,num_hidden=2,lr_mult=0.1)
    S.RNN(x,state_size=2,num_layers=1,mode='lstm',state_outputs=True)
    S.UpSampling(x,scale=2,sample_type='bilinear',num_filter=1,num_args=2); S.Crop(*[x,y],offset=(1,1))
    S.Softmax(x); x.astype('int32'); S.arange(3)
    S.Group([x,y+x]); S.Group([x,y,x*y])[1:]; (x*y).get_children(); S.add_n(x,y)
""".replace("\n", ";").split(";"):
    if text.strip():
        made = eval(text)
        print(made, made.name, made.list_outputs(), made.list_arguments(), made.list_auxiliary_states())

net = S.Convolution(S.Variable("data"), kernel=(3, 3), num_filter=2, pad=(1, 1))
net = S.Activation(net, act_type="tanh")
net = S.FullyConnected(S.Pooling(net, kernel=(2, 2), stride=(2, 2), pool_type="max") * 0.5, num_hidden=3, name="fc")
print(net.get_internals().list_outputs(), net.list_inputs(), len(net.get_internals()))
print(net.infer_shape(data=(5, 1, 4, 4)), net.infer_shape(data=(5, 1, 6, 6))[1], net.infer_type(data="float64"))
print((x + y).infer_shape_partial(), (x + y).infer_shape_partial(x=(0, 3)), (x + y).infer_type())
print((x + S.zeros((0, 3))).infer_shape(x=(2, 3)), S.var("v", shape=(2, 3)).infer_shape())

weights = random_weights(net, data=(5, 1, 4, 4))
data = mx.nd.array(RANDOM.rand(5, 1, 4, 4))
show("eval", net.eval(ctx=mx.cpu(), data=data, **weights)[0])
show("from text", S.load_json(net.tojson()).eval(data=data, **weights)[0])
net.save("net.json")
show(
    "inner",
    S.load("net.json").get_internals()["activation0_output"].bind(mx.cpu(), {"data": data, **weights}).forward()[0],
)
show("signs", (2 / (1 - x) + (x > y) * -y).eval(x=mx.nd.array([3, 5]), y=mx.nd.array(np.array([4, 4])))[0])
