"""The subject hierarchy: the tree of patients, studies and their nodes in Slicer's Data module."""

import slicer


def placeBeside(node: slicer.vtkMRMLNode, volume: slicer.vtkMRMLVolumeNode) -> None:
    """Put the node under the volume's study, or in its folder."""
    hierarchy = volume.GetScene().GetSubjectHierarchyNode()
    if sibling := hierarchy.GetItemByDataNode(volume):
        study = hierarchy.GetItemParent(sibling)
        hierarchy.SetItemParent(hierarchy.GetItemByDataNode(node) or hierarchy.CreateItem(study, node), study)
