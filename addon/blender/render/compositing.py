"""Lays the twins' splats over each render that enters a scene's compositor, ahead of the user's own nodes."""

from collections import defaultdict
from typing import NamedTuple

import bpy

from . import loans, twins
from .twins import TEMPORARY

SPACING = 180  # between the nodes we add


class Entry(NamedTuple):
    """Where a view layer's render comes into a node tree."""

    node: bpy.types.Node
    scene: bpy.types.Scene
    layer: str
    sockets: dict[str, bpy.types.NodeSocket]  # by the name of their pass


def wire(scene: bpy.types.Scene, only_layer: bpy.types.ViewLayer | None = None) -> list[bpy.types.Scene]:
    """Returns the scenes whose splats it added. A compositor can also read other scenes than its own."""
    if only_layer and not only_layer.use:  # Blender renders it all the same
        loans.borrow(only_layer, "use", True)
    if not _trees(scene) and twins.needs_twin(scene):
        _add_plain_tree(scene, only_layer.name if only_layer else _main_layer(scene))
    entries = defaultdict(list)
    for position, tree in enumerate(_trees(scene)):
        for entry in _entries(tree, scene, is_given_render=twins.HAS_EFFECTS and position == 0):
            entries[entry.scene].append(entry)
    sources = [source for source in entries if twins.needs_twin(source)]
    for source in sources:
        twin = twins.make(source, {entry.layer for entry in entries[source]})
        for entry in entries[source]:
            _splice(entry, twin)
    return sources


def unwire() -> None:
    for tree in bpy.data.node_groups:
        ours = [node for node in tree.nodes if TEMPORARY in node] if tree.type == "COMPOSITING" else []
        for node in ours:
            # What the user's node gave is the first input of the node that took its place.
            for incoming in node.inputs[0].links if node.inputs else ():
                for target in [link.to_socket for link in node.outputs[0].links]:
                    tree.links.new(incoming.from_socket, target)
        for node in ours:
            tree.nodes.remove(node)
    twins.remove_all()


def remove_plain_trees() -> None:
    for scene in bpy.data.scenes:
        for effect in list(getattr(scene, "compositor_effects", ())):
            if effect.node_group and TEMPORARY in effect.node_group:
                scene.compositor_effects.remove(effect)
    for tree in [tree for tree in bpy.data.node_groups if TEMPORARY in tree]:
        bpy.data.node_groups.remove(tree)


def is_wired_to_users_nodes() -> bool:
    trees = [tree for tree in bpy.data.node_groups if tree.type == "COMPOSITING" and TEMPORARY not in tree]
    return any(TEMPORARY in node for tree in trees for node in tree.nodes)


def new_plain_tree(name: str, scene: bpy.types.Scene, layer: str) -> bpy.types.Node:
    """A tree that passes a view layer's render on unchanged. Returns its Render Layers node."""
    tree = bpy.data.node_groups.new(name, "CompositorNodeTree")
    tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
    source = _new_render_layers(tree, scene, layer)
    tree.links.new(source.outputs["Image"], tree.nodes.new("NodeGroupOutput").inputs[0])
    return source


def _new_render_layers(tree: bpy.types.NodeTree, scene: bpy.types.Scene, layer: str) -> bpy.types.Node:
    # Blender counts a new node as two users of the context's scene, and takes only one back.
    stand_in = bpy.data.scenes.new(".Splats")
    with bpy.context.temp_override(scene=stand_in):
        node = tree.nodes.new("CompositorNodeRLayers")
    node.scene, node.layer = scene, layer
    twins.remove_scene(stand_in)
    return node


def _trees(scene: bpy.types.Scene) -> list[bpy.types.NodeTree]:
    """Those that a render runs, in order."""
    if twins.HAS_EFFECTS:
        trees = [effect.node_group for effect in scene.compositor_effects if effect.enable_for_render]
    else:
        trees = [scene.compositing_node_group]
    return [tree for tree in dict.fromkeys(trees) if tree] if scene.render.use_compositing else []


def _main_layer(scene: bpy.types.Scene) -> str:
    return str(next((layer for layer in scene.view_layers if layer.use), scene.view_layers[0]).name)


def _add_plain_tree(scene: bpy.types.Scene, layer: str) -> None:
    """For a scene that composites nothing. Any nodes that the user has switched off stay off."""
    tree = new_plain_tree(".Splats", scene, layer).id_data
    tree[TEMPORARY] = True
    if twins.HAS_EFFECTS:
        for effect in scene.compositor_effects:
            loans.borrow(effect, "enable_for_render", False)
        scene.compositor_effects.new("Splats").node_group = tree
    else:
        loans.borrow(scene, "compositing_node_group", tree)
    loans.borrow(scene.render, "use_compositing", True)
    loans.borrow(scene.render, "compositor_device", "CPU")  # one Alpha Over is not worth needing a GPU for


def _entries(tree: bpy.types.NodeTree, scene: bpy.types.Scene, is_given_render: bool) -> list[Entry]:
    entries = []
    for node in tree.nodes:
        if node.type == "R_LAYERS" and not node.mute and "Image" in node.outputs:
            sockets = {name: node.outputs[name] for name in ("Image", "Alpha", "Depth") if name in node.outputs}
            entries.append(Entry(node, node.scene or scene, node.layer, sockets))
        elif node.type == "GROUP_INPUT" and is_given_render and node.outputs[0].type == "RGBA":
            entries.append(Entry(node, scene, _main_layer(scene), {"Image": node.outputs[0]}))
    return [entry for entry in entries if any(socket.is_linked for socket in entry.sockets.values())]


def _splice(entry: Entry, twin: bpy.types.Scene) -> None:
    tree, added = entry.node.id_data, list[bpy.types.Node]()

    def add(node: bpy.types.Node) -> bpy.types.Node:
        added.append(node)
        node[TEMPORARY], node.label, node.hide, node.select = True, "Splats", True, False
        node.location = entry.node.location_absolute.x + SPACING, entry.node.location_absolute.y + 40 * len(added)
        return node

    splats = add(_new_render_layers(tree, twin, entry.layer))
    for name, socket in entry.sockets.items():
        if not (targets := [link.to_socket for link in socket.links if not link.is_muted]):
            continue
        if name == "Image":
            # Where a mesh's edge cuts splats, each covers the part of the pixel that the other leaves.
            mix = add(tree.nodes.new("CompositorNodeAlphaOver"))
            mix.inputs["Type"].default_value = "Disjoint Over"
        else:
            mix = add(tree.nodes.new("ShaderNodeMath"))
            mix.operation, mix.use_clamp = ("ADD", True) if name == "Alpha" else ("MINIMUM", False)
        tree.links.new(socket, mix.inputs[0])
        tree.links.new(splats.outputs[name], mix.inputs[1])
        for target in targets:
            tree.links.new(mix.outputs[0], target)
