"""The node group of a crop. It is plain Geometry Nodes, so a file keeps its crops without the add-on."""

from typing import Any

import bpy

VERSION = 1
MARK = "splatsmith_crop"  # a custom property of the group: its version
RAY = 0.48, 0.6, 0.64  # along no usual face or edge

INPUTS = {
    "Geometry": ("NodeSocketGeometry", ""),
    "Shape": ("NodeSocketObject", "An empty, as a box or a sphere, or any closed mesh"),
    "Invert": ("NodeSocketBool", "Keep what is outside the shape"),
    # Nodes cannot see how an empty is drawn, so drivers fill these in.
    "Size": ("NodeSocketFloat", "The empty's display size"),
    "Sphere": ("NodeSocketBool", "Whether the empty is drawn as a sphere"),
}


def crop_group() -> bpy.types.NodeTree:
    """The file's, or a new one."""
    ours = (group for group in bpy.data.node_groups if group.get(MARK) == VERSION and group.library is None)
    return next(ours, None) or _build()


class Graph:
    def __init__(self, group: bpy.types.NodeTree) -> None:
        self._group = group

    def node(self, kind: str, *inputs: Any, **settings: Any) -> Any:
        """Adds a node and gives its outputs. An input is a socket, a value, or None for the default."""
        node = self._group.nodes.new(kind)
        place = len(self._group.nodes) - 1
        node.location = 220 * (place // 3), -260 * (place % 3)
        for name, value in settings.items():
            setattr(node, name, value)
        for socket, value in zip(node.inputs, inputs, strict=False):
            if isinstance(value, bpy.types.NodeSocket):
                self._group.links.new(value, socket)
            elif value is not None:
                socket.default_value = value
        return node.outputs

    def math(self, operation: str, *inputs: Any) -> Any:
        return self.node("ShaderNodeMath", *inputs, operation=operation)[0]

    def logic(self, operation: str, *inputs: Any) -> Any:
        return self.node("FunctionNodeBooleanMath", *inputs, operation=operation)[0]

    def vector(self, operation: str, *inputs: Any) -> Any:
        return next(each for each in self.node("ShaderNodeVectorMath", *inputs, operation=operation) if each.enabled)

    def either(self, switch: Any, if_false: Any, if_true: Any) -> Any:
        return self.node("GeometryNodeSwitch", switch, if_false, if_true, input_type="BOOLEAN")[0]


def _build() -> bpy.types.NodeTree:
    group = bpy.data.node_groups.new("Crop Splats", "GeometryNodeTree")
    group[MARK] = VERSION
    group.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    for name, (kind, description) in INPUTS.items():
        socket = group.interface.new_socket(name, description=description, socket_type=kind)
        socket.hide_in_modifier = name in {"Size", "Sphere"}

    graph = Graph(group)
    given, position = graph.node("NodeGroupInput"), graph.node("GeometryNodeInputPosition")[0]
    placed = graph.node("GeometryNodeObjectInfo", given["Shape"], transform_space="RELATIVE")["Transform"]
    shape_from_splat, has_volume = graph.node("FunctionNodeInvertMatrix", placed)
    point = graph.node("FunctionNodeTransformPoint", position, shape_from_splat)[0]

    mesh = graph.node("GeometryNodeObjectInfo", given["Shape"], transform_space="ORIGINAL")["Geometry"]
    has_faces = graph.node("GeometryNodeAttributeDomainSize", mesh)["Face Count"]
    inside = graph.either(has_faces, _in_empty(graph, point, given), _in_mesh(graph, point, mesh, position))
    unwanted = graph.logic("XNOR", graph.logic("AND", inside, has_volume), given["Invert"])
    has_shape = graph.node("FunctionNodeCompare", given["Shape"], data_type="OBJECT", operation="NOT_EQUAL")[0]
    kept = graph.node("GeometryNodeDeleteGeometry", given["Geometry"], graph.either(has_shape, False, unwanted))[0]
    graph.node("NodeGroupOutput", kept)
    return group


def _in_empty(graph: Graph, point: Any, given: Any) -> Any:
    x, y, z = graph.node("ShaderNodeSeparateXYZ", graph.vector("ABSOLUTE", point))
    in_box = graph.math("LESS_THAN", graph.math("MAXIMUM", graph.math("MAXIMUM", x, y), z), given["Size"])
    return graph.either(given["Sphere"], in_box, graph.math("LESS_THAN", graph.vector("LENGTH", point), given["Size"]))


def _in_mesh(graph: Graph, point: Any, mesh: Any, position: Any) -> Any:
    """From inside, a ray meets the back of a face. The sign of the volume says which side that is."""
    ray = graph.node("GeometryNodeRaycast", mesh, None, None, point, RAY, 1e30)
    height = graph.vector("DOT_PRODUCT", graph.node("GeometryNodeInputNormal")["True Normal"], position)
    cones = graph.math("MULTIPLY", height, graph.node("GeometryNodeInputMeshFaceArea")[0])
    volume = graph.node("GeometryNodeAttributeStatistic", mesh, None, cones, domain="FACE")["Sum"]
    facing = graph.math("MULTIPLY", graph.vector("DOT_PRODUCT", ray["Hit Normal"], RAY), graph.math("SIGN", volume))
    return graph.logic("AND", ray["Is Hit"], graph.math("GREATER_THAN", facing, 0))
