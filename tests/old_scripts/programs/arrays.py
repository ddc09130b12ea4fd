"""NDArray: printing, dtypes, arithmetic, indexing, and what shares memory."""

import copy
import pickle

import mxnet as mx
import numpy as np
from common import show
from mxnet import nd

a = nd.array(np.arange(24, dtype="uint8").reshape(2, 3, 4))
m = nd.array([[1, -2], [3.5, 4]], ctx=mx.cpu())
i = nd.array([7, -7, 2], dtype="int32")
print(m, i, m[0, 1], m.sum(), [m[0]], nd.array([]), m.dtype, m.context, m.stype, m.size, m.ndim, len(a))
print(nd.array(i).dtype, nd.array(np.ones(2)).dtype, nd.zeros(2, mx.cpu(), "uint8"), nd.ones((1, 2), dtype=np.float64))
print(type(m[0, 0].asscalar()), bool(m[0, 0]), bool(m[0, 0] > 1), m.as_in_context(mx.cpu()) is m)

for text in """
    m+1; 1+m; m-1; 1-m; m*m; 2*m; m/4; 4/m; m/m[0]; m**2; 2**m; m%3; 3%m; -m; abs(m); np.float32(2)*m; m*np.int64(3)
    m>1; 1>m; m>=1; m<m.T; m<=1; m==4; m!=m[1]; i/2; i/i; i*2.0; i+1; i**2; i>0; m.T; m.astype('int32'); m.astype(np.float16)
    nd.add(m,1); nd.subtract(1,m); nd.maximum(m,0); nd.minimum(0,m); nd.maximum(m,m[1]); nd.power(m,2); nd.greater(1,m)
    nd.lesser_equal(1,m); nd.logical_and(m>0,m<4); nd.broadcast_mul(m,m[0:1]); nd.dot(m,m,True); nd.dot(lhs=m,rhs=m.T)
    a[1]; a[-1,2]; a[1,2,3]; a[:,1]; a[...,::-2]; a[None,0]; a[:,:,1:3]; a[[1,0]]; a[nd.array([1,1,0])]; a[:,[2,0],1]
    a[np.array([0,1]),np.array([2,1])]; a[0][1][2]; a[np.int64(1)]; a.reshape(-1); a.reshape((0,-1)); a.reshape(4,6)
    a.reshape(shape=(-3,0)); a.reshape((-1,0),reverse=True); a.flatten(); a.expand_dims(0); a.expand_dims(axis=3)
    a.transpose((2,0,1)); a.swapaxes(0,2); a.sum(1); a.sum(axis=(0,2),keepdims=True); a.mean(); a.max(None,True); m.min(axis=0)
    a.argmax(axis=1); m.argsort(); m.argsort(axis=None); m.topk(k=2); m.norm(); m.clip(0,2); m.softmax(); a[0,0,0].squeeze()
    a.slice_axis(axis=1,begin=1,end=None); a.flip(2); m.tile((2,1)); m.repeat(2,0); m[0:1].broadcast_to((3,2)); i.one_hot(8)
    nd.softmax(m,axis=0); nd.softmax(m,None,0); nd.concat(m,m*2,dim=0); nd.stack(m,m*2,axis=2); nd.concatenate([m,-m],1)
    nd.add_n(m,m,m); nd.split(a,2,axis=2)[1]; nd.split(a,axis=0,num_outputs=1); nd.topk(m,ret_typ='both')[1]; nd.where(m>0,m,-m)
    nd.take(a,nd.array([1])); nd.pick(m,nd.array([1,0])); nd.L2Normalization(m); nd.Activation(m,'relu'); nd.cast(m,'float64')
    nd.FullyConnected(m,m,no_bias=True,num_hidden=2); nd.FullyConnected(data=m,bias=m[0],weight=m,num_hidden=2); nd.Dropout(m)
    nd.Pooling(a[None],kernel=(2,2),pool_type='avg'); nd.contrib.BilinearResize2D(a[None],height=5,width=3); nd.linalg.gemm2(m,m)
    nd.UpSampling(a[None],scale=2,sample_type='nearest'); nd.image.to_tensor(a.transpose((2,0,1)).astype('uint8')); nd.linalg.det(m)
    nd.arange(4); nd.arange(1,7,2,dtype='int32'); nd.full((2,1),7); nd.eye(2,3); nd.linspace(0,1,3); nd.moveaxis(a,0,2); nd.zeros_like(i)
    nd.zeros(2,stype='default'); nd.ones(2,dtype='float'); nd.zeros((1,2),dtype=int)
""".replace("\n", ";").split(";"):  # noqa: E501
    if text.strip():
        show(text.strip(), eval(text))

for text in """
    x[0] x[0:1] x[:,0] x[:,0:1] x[0,0:1] x[0,1] x[::-1] x[:] x[...] x[None] x[[0]] x.reshape(4) x[1].reshape(2,1) x.T
    x.flatten() x.expand_dims(0) x.squeeze() nd.reshape(x,(4,)) x.detach() x.copy() x.astype('float32') nd.array(x)
    x.astype('float32',copy=False) x.copyto(mx.cpu()) x.asnumpy() nd.identity(x) x+0 next(iter(x)) copy.deepcopy(x)
    pickle.loads(pickle.dumps(x)) nd.BlockGrad(x) nd.split(x,1) nd.concat(x)
""".split():  # noqa: SIM905
    x = nd.ones((2, 2))
    eval(text, {"copy": copy, "pickle": pickle, **globals()})[:] = 0
    print(text, x.asnumpy().tolist())

source = np.ones(3, "float32")
x = nd.array(source)
source[:] = 5
same = x
x += 1
x *= nd.array([1, 2, 3])
x /= 2
x -= 0.5
print(same)
a[0] = 1
a[1, :, 0] = nd.array([7, 8, 9])
a[1, 1:, 1:] = np.array([[0.5], [1.5]])
a[0, 0, 0] = a[1, 2, 0]
a[:, 2] += 100
a[[1], [0]] = [1, 2, 3, 4]
nd.relu(m, out=a[0, 1].reshape(2, 2))
m[1].copyto(a[0, 2, :2])
a.wait_to_read()
nd.waitall()
print(a)

nd.save("list.nd", [m, i])
nd.save("dict.nd", {"m": m})
nd.save("one.nd", m)
print(nd.load("list.nd"), nd.load("dict.nd"), nd.load("one.nd"))
mx.random.seed(1)
first = nd.random.uniform(-1, 1, (50,))
mx.random.seed(1)
print((first == nd.random.uniform(-1, 1, shape=50)).min(), (first == nd.random.uniform(-1, 1, 50)).max())
print(first.abs().max() < 1, nd.random.normal().shape, mx.random.normal(0, 1, (2, 3)).shape)
